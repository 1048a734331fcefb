game: vrhcaby
