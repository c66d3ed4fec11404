"""Speech recognition that learns a dysarthric voice from ten words."""
