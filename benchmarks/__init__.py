"""Every figure in the docs comes from a module here. docs/performance.md gives the method."""
