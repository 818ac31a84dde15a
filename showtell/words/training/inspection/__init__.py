"""Teaching what is normal: from photos to summaries of their patches, and fitting to those."""
