"""kith's protocol, as SPEC.md defines it. Pure: no database, network, file or clock."""
