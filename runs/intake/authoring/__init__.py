"""What agents may do as the person who started their run. They call the actions, as REST does."""
