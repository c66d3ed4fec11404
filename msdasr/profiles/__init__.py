"""One person's recordings, phrases and learned voice, in a folder."""
