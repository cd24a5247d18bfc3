# The default user, and nothing else.
version: 1
