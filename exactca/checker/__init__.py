"""The trusted part: verifies arrays and certificates, with no search code and no solver."""
