"""The runtime for AWS: DynamoDB, SQS and EventBridge Scheduler."""
