"""Writing `accept` entries: choosing short and safe ones, and editing the policy file."""
