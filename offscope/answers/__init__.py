"""What is true of one installation: what loads, what runs where, its interface, floors and size."""
