"""`faultline report`, and the reading of fault records that `faultline run` shares with it."""
