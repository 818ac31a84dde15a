"""Objects in photos, in COCO, YOLO and Pascal VOC. A sheet's are in `sheets.box_columns`."""
