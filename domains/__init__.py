"""What a sub-domain is: its catalogue, context, scale and rating matrix."""
