"""Two builds to a `Comparison`: pairing, analysis, rules, and the policy last."""
