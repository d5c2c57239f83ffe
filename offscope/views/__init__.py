"""Reports and the TUI. They word and lay out a `Comparison`; they decide nothing."""
