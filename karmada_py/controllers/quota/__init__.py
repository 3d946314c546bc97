"""Reports what quotas hold, takes back what was lent, and delivers static assignments."""
