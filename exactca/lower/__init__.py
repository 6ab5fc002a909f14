"""Lower bounds that need no search, each as a certificate step."""
