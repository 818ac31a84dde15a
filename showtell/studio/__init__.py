"""`showtell studio`: a library of photos and a words file, behind a page built from ui/."""
