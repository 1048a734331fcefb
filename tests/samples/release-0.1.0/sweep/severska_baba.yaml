game: severska_baba
