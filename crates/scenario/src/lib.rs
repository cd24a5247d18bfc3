//! Parses, runs, scores and reports scenarios.
