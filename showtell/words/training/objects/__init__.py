"""Teaching words of objects: from boxes to examples, and fitting the detector that finds them."""
