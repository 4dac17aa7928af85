"""What is wrong, and how badly: the fault's name, what has moved, and the severity zone."""
