"""What each tab shows, as plain rows. Nothing here knows of widgets."""
