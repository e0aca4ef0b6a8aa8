repo:
  namespace: numatrace
  api: v2.0
