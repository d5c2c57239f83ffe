"""Two builds to a `Report`: pairing, tables, the changes between answers, rules, and the policy last."""
