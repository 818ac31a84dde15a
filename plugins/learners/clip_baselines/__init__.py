"""The baselines of the SOLA paper (sections 5.1 and 5.3, appendix B)."""
