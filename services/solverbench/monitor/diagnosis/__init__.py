"""What is wrong and what to do about it, for the page, `status` and whoever waits for a campaign."""
