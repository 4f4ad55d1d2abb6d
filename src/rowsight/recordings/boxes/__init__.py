"""Images labelled with boxes, in YOLO, COCO and MinneApple form."""
