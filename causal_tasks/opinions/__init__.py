"""Would another method agree? Two lassos and text matching, beside the headline."""
