game: zlate_stoleti
