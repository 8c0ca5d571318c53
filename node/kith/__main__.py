from kith.fronts.cli import main

main()
