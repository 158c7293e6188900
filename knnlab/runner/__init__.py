"""Study -> tasks -> executor -> stored outcomes -> rows."""
