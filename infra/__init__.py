"""The project's own CDK app: one stack for each stage, made of the construct in duetime.cdk."""
