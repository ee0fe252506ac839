"""What a user can do, with no options to parse and nothing printed."""
