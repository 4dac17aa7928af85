"""What people have decided: the change log, its records, undo, and the alerts that they settle."""
