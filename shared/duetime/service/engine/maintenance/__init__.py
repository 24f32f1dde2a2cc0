"""Work that no ordinary run needs: after a wrong clock, a damaged record or a deleted tenant."""
