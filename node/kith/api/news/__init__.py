"""What friends have added or changed since the user last looked."""
