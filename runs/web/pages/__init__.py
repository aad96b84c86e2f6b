"""The run list and the run page: views, forms, and how runs are put into words."""
