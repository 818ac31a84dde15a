"""Objects in photos, as people keep them: columns of a sheet, COCO, YOLO and Pascal VOC."""
