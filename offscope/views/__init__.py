"""Reports and the TUI. They word and lay out a `Report`; they decide nothing."""
