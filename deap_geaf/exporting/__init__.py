"""What the exports of both searches share: formulas as other code, and writing new files."""
