"""From verdicts, each about one window, to the few alerts that a person should see."""
