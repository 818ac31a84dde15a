"""What sheets and every other format of boxes share: geometry, and placing boxes on photos."""
