"""The figures that matter, each with its unit and place, as tables of text for the terminal and the report."""
