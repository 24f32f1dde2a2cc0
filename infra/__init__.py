"""The CDK app: a stack, and one construct per concern."""
