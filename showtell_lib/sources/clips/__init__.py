"""Videos and animations: telling them from photos, decoding them, and sampling their frames."""
