"""`showtell serve`, and what it shares with the studio: listening, access and uploads."""
