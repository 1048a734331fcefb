game: modre_oci
