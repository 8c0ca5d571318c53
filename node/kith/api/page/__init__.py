"""Operations that only the web page needs."""
