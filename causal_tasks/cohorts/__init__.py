"""From labelled reviews to the units that a design compares."""
