"""What several plugins share. Nothing here is a plugin, and nothing here imports one."""
