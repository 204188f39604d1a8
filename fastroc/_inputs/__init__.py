"""Whatever the user passed, turned into checked arrays. Input errors are worded here."""
