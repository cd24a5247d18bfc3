//! What every clone shares: routing, state, paging and seeds.
